"""Where known values come from: the user's files, published references and the almanac."""
