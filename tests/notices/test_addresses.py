"""Which addresses and Apprise URLs are refused. Nothing here opens a connection."""

from ipaddress import ip_network

import pytest

from airside_protocol.problems import Problem
from airside_store.notices import addresses, apprise_urls

INSIDE = """127.0.0.1 127.8.8.8 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.10.10 100.64.0.1 192.0.0.9 224.0.0.1
255.255.255.255 :: ::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1
64:ff9b:1::1 2002:7f00:1:: 2001:0:1::1"""
PUBLIC = "93.184.216.34 172.32.0.1 2606:2800:220:1::1 ::ffff:93.184.216.34 64:ff9b::5db8:d822"


def test_only_public_addresses_are_allowed_by_default():
    assert [address for address in INSIDE.split() if addresses.is_allowed(address, [])] == []
    assert [address for address in PUBLIC.split() if not addresses.is_allowed(address, [])] == []


def test_the_operator_allows_just_the_networks_that_they_name():
    allowed = [ip_network("10.1.0.0/16"), ip_network("::1")]
    assert [address for address in INSIDE.split() if addresses.is_allowed(address, allowed)] == ["10.1.2.3", "::1"]


@pytest.mark.parametrize("url", ["", "example.com", "ftp://a.example", "http://", "http://a:99999", "http://a/\r\nb"])
def test_a_malformed_url_is_refused(url):
    with pytest.raises(Problem, match="must start with https"):
        addresses.check_url(url, [])


@pytest.mark.parametrize("url", ["syslog://", "dbus://", "macosx://", "mailto://a.example", "https://a.example", "x"])
def test_apprise_schemes_that_are_not_plain_http_services_are_refused(url):
    with pytest.raises(Problem, match="scheme must be one of"):
        apprise_urls.load(url)


def test_apprise_knows_every_allowed_scheme():
    from apprise.manager_plugins import NotificationManager

    assert [scheme for scheme in apprise_urls.SCHEMES if scheme not in NotificationManager()] == []


def test_an_apprise_url_cannot_read_a_file_or_turn_redirects_on(tmp_path):
    (tmp_path / "template.json").write_text("{}")
    url = "workflows://flow.example:443/abc123/signature"
    assert apprise_urls.load(f"{url}?redirect=yes").redirects is False
    with pytest.raises(Problem, match="cannot read"):
        apprise_urls.load(f"{url}?template={tmp_path}/template.json")
