"""What can be set from the environment. An option on the command line comes before it."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from forewarn.engine.errors import ForewarnError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FOREWARN_", env_ignore_empty=True, frozen=True)

    workspace: Path = Field(default_factory=lambda: user_data_path("forewarn", appauthor=False))
    host: str = "127.0.0.1"
    port: int = Field(default=8050, ge=0, le=65535)
    watch: Path | None = None


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise ForewarnError(f"FOREWARN_{str(first['loc'][0]).upper()}: {first['msg']}.") from error
