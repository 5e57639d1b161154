"""Reading tables as people save them, in CSV files and Excel workbooks.

The steps, in order: cells.py (or workbook.py) gives the rows, header.py finds the header, body.py
keeps the rows of data, profiles.py counts what each column holds, and columns.py chooses its type.
"""
