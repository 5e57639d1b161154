"""HTTP requests that trust the certificates that the operating system trusts.

`requests` has a list of its own, which lacks the certificate of a school's proxy.
"""

import os
import ssl
from typing import Any

import requests
import truststore
from requests.adapters import HTTPAdapter

from reactloop.base import settings


class SystemTrust(HTTPAdapter):
    """Checks a server against the system's certificates, and those in SSL_CERT_FILE."""

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        """Add our SSL context to the options with which `requests` opens a connection."""
        host_options, pool_options = super().build_connection_pool_key_attributes(*args, **kwargs)
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        certificate_file = settings.get("SSL_CERT_FILE")
        if certificate_file:
            if not os.path.isfile(certificate_file):
                raise OSError(f"SSL_CERT_FILE names {certificate_file}, which is not there")
            context.load_verify_locations(certificate_file)
        return host_options, {**pool_options, "ssl_context": context}


def send(method: str, url: str, **options: Any) -> requests.Response:
    """Make a request, as `requests.request` does. An address on this machine skips any proxy."""
    no_proxies = {"http": "", "https": "", "all": ""}
    proxies = no_proxies if settings.is_loopback(url) else {}
    with requests.Session() as session:
        session.mount("https://", SystemTrust())
        return session.request(method, url, proxies=proxies, **options)
