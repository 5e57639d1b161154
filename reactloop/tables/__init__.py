"""Tables as people save them: the cells, the header, the rows of data, and each column's format."""
