"""From a hung Julia program to the query in which it hangs."""
