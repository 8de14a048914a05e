"""Profiles and identifiers, read from the warehouse on request. Values travel in bodies only."""

from fastapi import APIRouter

router = APIRouter(tags=["profiles"])
