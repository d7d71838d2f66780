export const WSDL = "http://schemas.xmlsoap.org/wsdl/";
export const XSD = "http://www.w3.org/2001/XMLSchema";
