# Grant on the source dataset.
title: onefold source
description: Reads a dataset's tables and their metadata.
stage: GA
includedPermissions:
  - bigquery.datasets.get
  - bigquery.tables.list
  - bigquery.tables.get
  - bigquery.tables.getData
