"""A Chromium that spends its time on the page under test."""

import ctypes
import ctypes.util
import errno
import os
import shlex
import socket
import sys

# Chromium reads only the last --disable-features, so these repeat what Playwright turns off.
_AS_PLAYWRIGHT = [
    "AimEnabled",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
    "ThirdPartyStoragePartitioning",
]
# Even headless, each context gets a window whose address bar and toolbar are pages with processes of their own.
_WINDOW = [
    "InitialWebUI",
    "PreloadTopChromeWebUI",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
]
# A process kept ready for a navigation that may never come.
_SPARES = ["SpareRendererForSitePerProcess"]

FLAGS = [
    f"--disable-features={','.join(_AS_PLAYWRIGHT + _WINDOW + _SPARES)}",
    "--disable-gpu",
    "--disable-gpu-rasterization",
    "--disable-software-rasterizer",
    "--disable-smooth-scrolling",
    "--num-raster-threads=1",
]

# From seccomp.h.
_ALLOW, _FAIL_WITH, _EQUALS = 0x7FFF0000, 0x00050000, 4


class _Comparison(ctypes.Structure):
    _fields_ = [("index", ctypes.c_uint), ("by", ctypes.c_int), ("to", ctypes.c_uint64), ("unused", ctypes.c_uint64)]


def undisturbed(path, folder):
    """A command for this Chromium that keeps it from hearing of changes to the machine's networks.

    It drops every waiting request at each one, and the container tests make them all the time. No flag turns that off.
    """
    if not (library := ctypes.util.find_library("seccomp")):
        return path
    script = folder / "chromium"
    script.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", __file__, library, path])} "$@"\n')
    script.chmod(0o700)
    return script


def _refuse_netlink(seccomp):
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(_ALLOW))
    call, family = seccomp.seccomp_syscall_resolve_name(b"socket"), _Comparison(0, _EQUALS, socket.AF_NETLINK)
    assert seccomp.seccomp_rule_add_array(rules, _FAIL_WITH | errno.EAFNOSUPPORT, call, 1, ctypes.byref(family)) == 0
    assert seccomp.seccomp_load(rules) == 0


if __name__ == "__main__":
    _refuse_netlink(ctypes.CDLL(sys.argv[1]))
    os.execv(sys.argv[2], sys.argv[2:])
