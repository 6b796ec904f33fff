"""One file or package for each component, with its installer and its proof."""
