"""What the export routes and pages share."""
