"""What both example exporters do with an event. Nothing here imports onefold.

A real exporter would call the ad platform where this one moves a file into a folder.
"""

import argparse
import json
import os
import shutil
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--customer", required=True, help="whom ONEFOLD_TOKEN belongs to")
    parser.add_argument("--gateway", required=True, help="such as https://onefold.example.com")
    parser.add_argument("--into", required=True, type=Path, help="the folder for the files")
    return parser


def handle(body: bytes, options: argparse.Namespace) -> None:
    """Acknowledge the event only once this has returned."""
    event = json.loads(body)
    if event["customer"] != options.customer:
        return
    if event["type"] == "FirstReconciliationFinished":
        print("Profiles are ready", flush=True)
    elif event["type"] == "ExportFinished":
        _upload(event["data"]["export_id"], event["data"]["run"], options)


def _upload(export: str, run: int, options: argparse.Namespace) -> None:
    done = options.into / f"{export}-{run}.csv"
    if done.exists():  # events arrive at least once
        return
    request = Request(
        f"{options.gateway}/api/exports/{export}/runs/{run}/file",
        headers={"Authorization": f"Bearer {os.environ['ONEFOLD_TOKEN']}"},
    )
    partial = done.with_suffix(".partial")
    try:
        with urlopen(request, timeout=300) as response, partial.open("wb") as file:
            shutil.copyfileobj(response, file)
    except HTTPError as error:
        if error.code != 404:
            raise
        return  # the export was deleted, or a later run replaced this one
    partial.rename(done)
    print(f"Uploaded {done.name}", flush=True)
