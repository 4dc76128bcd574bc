"""Who is told of what: subscriptions, inboxes, and deliveries to the outside."""
