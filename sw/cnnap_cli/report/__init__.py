"""The web page that find --report writes."""
