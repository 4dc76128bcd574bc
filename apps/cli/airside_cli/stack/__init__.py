"""The embedded stack: real servers and Airside's services, run and supervised on one machine."""
