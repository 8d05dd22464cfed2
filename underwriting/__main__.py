from underwriting.site.cli import main

main()
