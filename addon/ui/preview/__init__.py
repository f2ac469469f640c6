"""The Preview panel and its operators."""
