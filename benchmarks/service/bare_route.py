"""The yardstick for polling: a Flask route that reads one job's row, under the API's gunicorn settings."""

import os
import sys
from typing import Any

from flask import Flask
from sqlalchemy import create_engine, text

from matchreel_api.server import Server
from matchreel_local.process import LOOPBACK

app = Flask(__name__)
engine = create_engine(os.environ["MATCHREEL_DATABASE_URL"])
_ONE_ROW = text("SELECT * FROM jobs WHERE id = :id")


@app.get("/jobs/<job_id>")
def get_job(job_id: str) -> dict[str, Any]:
    with engine.connect() as connection:
        return dict(connection.execute(_ONE_ROW, {"id": job_id}).mappings().one())


if __name__ == "__main__":
    Server(lambda: app, LOOPBACK, int(sys.argv[1]), processes=1).run()
