"""A Chromium that spends its time on the page under test."""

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
