"""Search over a tenant's highlights and spoken words, on Postgres's tsvector and GIN index.

Text is cut into words here and not by Postgres, whose parser depends on the database's locale, and whose
help with accents and spelling needs extensions that not every role may create.
"""
