"""What the serving roles share: settings, dispatch, the link to the writer and HTTP guards."""
