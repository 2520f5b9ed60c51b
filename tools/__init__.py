"""Commands that build the data which the package ships."""
