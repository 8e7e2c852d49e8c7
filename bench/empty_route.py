"""The baseline: a FastAPI route that does nothing, under the API's own gunicorn settings."""

import sys

from fastapi import FastAPI

from cairn.service.settings import load_settings
from cairn.service.workers import run_workers

app = FastAPI()


@app.post("/api/cairn")
async def empty():
    return {}


if __name__ == "__main__":
    run_workers(lambda: app, [f"127.0.0.1:{sys.argv[1]}"], load_settings().workers)
