"""What an operator can see of the topics and the ledger: metrics, the table of topics, and the records on them."""
