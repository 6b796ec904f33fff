"""HTTP, downloads, mirrors and package indexes."""
