"""What the model is told of a tool whose docstring has an `Args:` section."""

from typing import Annotated

from pydantic import Field

from reactloop.run.tool import Tool


def forecast(city: str, days: int = 1, unit: Annotated[str, Field(description="C or F")] = "C"):
    """Return the weather.

    Args:
        city (str): The city's name,
            such as: Oslo.

        days: How far to look ahead.
        unit: The Field says it better.

    Returns:
        A sentence.
    """


def test_each_parameter_gets_its_description():
    tool = Tool(forecast)
    assert tool.description == "Return the weather. Returns: A sentence."
    assert {name: part["description"] for name, part in tool.schema["properties"].items()} == {
        "city": "The city's name, such as: Oslo.",
        "days": "How far to look ahead.",
        "unit": "C or F",
    }


def test_the_text_agent_has_no_schema_so_it_gets_the_whole_docstring():
    assert "days: How far to look ahead." in Tool(forecast).listing


def test_a_section_in_another_form_is_kept():
    def look(city: str):
        """Look.

        Args:
            Just a city.
        """

    assert Tool(look).description == "Look. Args: Just a city."
