"""Opening an applicant's files, and reading the pay stubs and W-2s in them.

Other packages need two modules: `files` opens a file, and `found` says what was read in it.
"""
