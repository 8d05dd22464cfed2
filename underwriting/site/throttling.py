"""What django-axes needs to know to slow down password guessing."""

from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str | None:
    """The address that our outermost proxy saw. Anything before it is the client's own claim."""
    forwarded = request.headers.get("X-Forwarded-For", "").split(",")
    hops = [*forwarded, request.META.get("REMOTE_ADDR", "")]
    hop = hops[max(0, len(hops) - 1 - settings.PROXY_COUNT)].strip()
    # Some proxies add the client's port: 192.0.2.7:4711 or [2001:db8::7]:4711.
    for candidate in (hop, hop.rpartition(":")[0].strip("[]"), hops[-1]):
        try:
            return str(ip_address(candidate))
        except ValueError:
            continue
    return None
