"""What drives the stages: files, SQLite or Kafka."""
