"""Every error in OpenAI's shape, and a log that holds nothing that anybody said."""

import logging
import sqlite3
import traceback
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from neo4j.exceptions import DriverError, Neo4jError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from hetergraph.errors import InputError
from hetergraph.store.appending import Clash

log = logging.getLogger("hetergraph.server")

TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
RETRY = {"Retry-After": "1"}


class Problem(BaseModel):
    message: str
    type: str
    param: str | None
    code: str


class Failure(BaseModel):
    error: Problem


class Refusal(Exception):
    def __init__(
        self, status: int, code: str, message: str, param: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        kind = "server_error" if status >= 500 else TYPES.get(status, "invalid_request_error")
        failure = Failure(error=Problem(message=message, type=kind, param=param, code=code))
        self.response = JSONResponse(failure.model_dump(), status, headers)


def refusal(error: Exception) -> Refusal:
    """What the client is told of an error."""
    match error:
        case Refusal():
            return error
        case RequestValidationError():
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"][1:])) or None
            message = f"{field or 'The body'}: {first['msg']}. /docs gives the shape."
            return Refusal(400, "invalid_request", message, field)
        case HTTPException():
            code, message = HTTPStatus(error.status_code).name.lower(), f"{error.detail}. /docs lists the endpoints."
            return Refusal(error.status_code, code, message, headers=error.headers)
        case Clash():
            return Refusal(409, "id_in_use", str(error), "messages")
        case InputError(__cause__=sqlite3.Error() | DriverError() | Neo4jError() as cause):
            log.error("The store failed: %s", getattr(cause, "sqlite_errorname", type(cause).__name__))
            message = "The store is busy, full or out of reach. Send the request again later."
            return Refusal(503, "store_unavailable", message, headers=RETRY)
        case InputError():
            return Refusal(400, "invalid_request", str(error))
    # An exception's own words may quote a message, so only its type and its frames are logged.
    log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)).rstrip())
    return Refusal(500, "server_error", "The server failed. Its log says where.")


def explain_errors(app: FastAPI) -> None:
    """Replace FastAPI's own two shapes. Any other error reaches the guard."""

    async def answer(_: Request, error: Exception) -> JSONResponse:
        return refusal(error).response

    for kind in (RequestValidationError, HTTPException):
        app.add_exception_handler(kind, answer)
