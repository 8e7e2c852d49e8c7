"""A server's settings, from `CAIRN_*` variables. docs/settings.md describes them."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from cairn.client.target import DEFAULT_PORT, is_folder, is_loopback, is_set
from cairn.contract.errors import CairnError


def _split(value: Any) -> Any:
    return value.lower().replace(",", " ").split() if isinstance(value, str) else value


def _located(model: str) -> str:
    """A folder by its whole path, which tells it from a name on the hub."""
    return str(Path(model).expanduser().absolute()) if is_folder(model) else model


Names = Annotated[list[str], NoDecode, BeforeValidator(_split)]
Model = Annotated[str, AfterValidator(_located)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CAIRN_")

    port: int = Field(default=DEFAULT_PORT, ge=0, le=65535)
    workers: int = Field(default=2, ge=1)
    idle_seconds: float = Field(default=600, gt=0)
    allowed_hosts: Names = []
    allowed_origins: Names = []
    bind: str = "127.0.0.1"
    domain: str | None = None
    # Nothing turns them off on a server that is exposed.
    tokens: Literal["auto", "required"] = "auto"
    # Requests a second for each token, in each process. 0 sets no limit.
    rate_limit: int = Field(default=1000, ge=0)
    # 0 keeps no access log.
    access_days: float = Field(default=90, ge=0)
    # How long the replica keeps its history, if there is one. A purge says so.
    replica_hours: float | None = Field(default=None, gt=0)
    log_format: Literal["text", "json"] = "text"
    semantic: bool = True
    model: Model = "Xenova/all-MiniLM-L6-v2"
    model_pooling: Literal["mean", "cls", "last"] | None = None
    query_prefix: str | None = None
    passage_prefix: str | None = None
    reranker: Model = "cross-encoder/ms-marco-MiniLM-L6-v2"

    @property
    def tokens_required(self) -> bool:
        return self.tokens == "required" or bool(self.domain) or not is_loopback(self.bind)

    def direct_url(self, port: int) -> str:
        host = self.bind.strip("[]")
        host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        return f"http://{host}:{port}"

    def public_url(self, dev_url: str | None = None) -> str:
        """Where a browser finds this server, as far as the settings tell."""
        if not self.domain:
            return dev_url or self.direct_url(self.port)
        # `cairn dev` speaks no TLS, so its port is not that of the proxy in front of it.
        return f"https://{self.domain}" if dev_url or self.port in (0, 443) else f"https://{self.domain}:{self.port}"

    @model_validator(mode="before")
    @classmethod
    def _without_unset(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if not isinstance(value, str) or is_set(value)}


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as failure:
        error = failure.errors()[0]
        raise CairnError(f"CAIRN_{str(error['loc'][0]).upper()} is {error['input']!r}. {error['msg']}.") from None
