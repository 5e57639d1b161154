import pytest

from reactloop.documents import reading
from reactloop.models import vectors


@pytest.fixture
def converters(need):
    """The packages that read PDF, Word and HTML. Python 3.15 cannot install them."""
    for package in reading.missing_packages():
        need(f"The package {package}")


@pytest.fixture
def encoder(need):
    """The packages that search by meaning."""
    if not vectors.is_installed():
        need("The package onnxruntime or tokenizers")
