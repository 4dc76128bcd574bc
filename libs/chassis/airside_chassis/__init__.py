"""What every service needs: settings, logs, connections, health and shutdown."""
