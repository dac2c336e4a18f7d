"""Seeded pages, marks and fax noise. Images are uint8 arrays at 200 dpi, with 255 for ink."""
