"""Answer `why`."""
