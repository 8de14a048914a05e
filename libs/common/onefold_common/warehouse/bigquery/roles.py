"""Each permission that onefold uses, where it needs it, and the smallest role that grants it."""

JOB_USER = "roles/bigquery.jobUser"
USER = "roles/bigquery.user"
DATA_VIEWER = "roles/bigquery.dataViewer"
DATA_EDITOR = "roles/bigquery.dataEditor"

RUN_JOBS = "bigquery.jobs.create"
CREATE_DATASETS = "bigquery.datasets.create"
GET_DATASET = "bigquery.datasets.get"
LIST_TABLES = "bigquery.tables.list"
CREATE_TABLES = "bigquery.tables.create"
READ_TABLE = ("bigquery.tables.get", "bigquery.tables.getData")
WRITE_TABLE = ("bigquery.tables.update", "bigquery.tables.updateData", "bigquery.tables.delete")

ROLES = {
    RUN_JOBS: JOB_USER,
    CREATE_DATASETS: USER,
    **dict.fromkeys((GET_DATASET, LIST_TABLES, *READ_TABLE), DATA_VIEWER),
    **dict.fromkeys((CREATE_TABLES, *WRITE_TABLE), DATA_EDITOR),
}
