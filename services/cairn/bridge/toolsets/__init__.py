"""The tools of other products, each a translation into requests of the contract. Imported only when chosen."""
