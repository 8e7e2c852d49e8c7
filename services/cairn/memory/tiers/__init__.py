"""What use and complaints do to memory: promotion, demotion and tidying."""
