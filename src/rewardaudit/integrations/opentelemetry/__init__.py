"""OpenTelemetry traces that follow the GenAI conventions."""
