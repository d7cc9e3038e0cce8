"""A base for models of JSON that other programs write."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator


class Lenient(BaseModel):
    """A number will do for a string, and null is the same as a missing key."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return {key: one for key, one in data.items() if one is not None} if isinstance(data, dict) else data
