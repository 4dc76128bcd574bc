"""REST, sign-in, the live feed and the web app."""
