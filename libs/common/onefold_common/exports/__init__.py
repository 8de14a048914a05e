"""What the export gate and the gateway both need to know about exports."""
