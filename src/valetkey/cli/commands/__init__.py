"""One file for each command or group. A file imports heavy libraries only inside its functions."""
