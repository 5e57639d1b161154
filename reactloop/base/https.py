"""Requests that trust what the system trusts, as behind a school's proxy that inspects TLS."""

import os
import ssl
from typing import Any

import requests
import truststore
from requests.adapters import HTTPAdapter

from reactloop.base import settings


class SystemTrust(HTTPAdapter):
    def build_connection_pool_key_attributes(self, *given: Any, **named: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*given, **named)
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if file := settings.get("SSL_CERT_FILE"):
            if not os.path.isfile(file):
                raise OSError(f"SSL_CERT_FILE names {file}, which is not there")
            context.load_verify_locations(file)
        return host, {**pool, "ssl_context": context}


def send(method: str, url: str, **options: Any) -> requests.Response:
    with requests.Session() as session:
        session.mount("https://", SystemTrust())
        return session.request(method, url, proxies=settings.proxies(url), **options)
