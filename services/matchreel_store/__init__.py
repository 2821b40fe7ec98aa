"""What the API and the workers share: the tables, the leases, the object store and the broker."""
