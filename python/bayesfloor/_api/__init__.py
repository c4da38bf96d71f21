"""The public classes and functions. They check the arguments, and delegate to `_analyses`."""
