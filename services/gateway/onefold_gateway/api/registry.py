"""The Datasource Manager: the activated configuration and its changes."""

from fastapi import APIRouter

router = APIRouter(tags=["registry"])
