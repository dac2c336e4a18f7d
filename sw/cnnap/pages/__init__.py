"""Page input: files, Pillow images and arrays become ink."""

from cnnap.pages.folders import list_examples, list_pages
from cnnap.pages.page import MAX_PIXELS, Dpi, Page
from cnnap.pages.reading import PageFile, Source, read_pages

__all__ = ["MAX_PIXELS", "Dpi", "Page", "PageFile", "Source", "list_examples", "list_pages", "read_pages"]
