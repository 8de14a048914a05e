# Grant on the two output datasets, only if you make them yourself: onefold owns those it makes.
title: onefold output
description: Writes onefold's tables and views.
stage: GA
includedPermissions:
  - bigquery.datasets.get
  - bigquery.tables.list
  - bigquery.tables.get
  - bigquery.tables.getData
  - bigquery.tables.create
  - bigquery.tables.update
  - bigquery.tables.updateData
  - bigquery.tables.delete
