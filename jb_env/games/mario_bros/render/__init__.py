"""The pictures of Mario Bros."""
