"""⟦M⟧: the compiled chain of a term, solved by the first method that closes."""
