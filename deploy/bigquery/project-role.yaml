# Grant on the project. Leave out datasets.create if you make the two output datasets yourself.
title: onefold project
description: Runs onefold's jobs and creates its two output datasets.
stage: GA
includedPermissions:
  - bigquery.jobs.create
  - bigquery.datasets.create
  - bigquery.datasets.get
